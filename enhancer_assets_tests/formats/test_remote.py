import gzip
import hashlib
import logging
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats import remote
from enhancer_assets.study import Source
from enhancer_assets_tests.servers import FtpFiles, file_server, free_port

CONTENT = b"chr1\t1\t2\n" * 2000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PAGE = b'\n<!-- portal -->\n<!DOCTYPE html>\n<html lang="en"><body>Sign in</body></html>'
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + SHA256.encode() + b"\nsize 18000\n"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses that a download asks for, none of which is taken."""
    asked = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=asked.append, time_ns=time.time_ns))
    return asked


@pytest.fixture
def ftp():
    with file_server(FtpFiles) as started:
        started.files["/a.bed"] = CONTENT
        yield started


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT_SECONDS", 0.3)
    with file_server() as started:
        started.files["/a.bed"] = CONTENT
        yield started


def source(server, **options):
    return Source(path=f"{server.url}/a.bed", **options)


def test_a_url_is_downloaded_once(server):
    assert remote.fetch(source(server, sha256=SHA256)).read_bytes() == CONTENT
    assert remote.fetch(source(server, sha256=SHA256), refresh=True).read_bytes() == CONTENT
    assert server.requests["/a.bed"] == 1


def test_a_stall_and_a_truncation_are_retried(server):
    server.faults = ["stall", "truncate"]
    assert remote.fetch(source(server, sha256=SHA256)).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["stall", "truncate"])
def test_a_partial_download_is_never_taken_for_the_file(server, fault):
    server.faults = [fault] * 4
    with pytest.raises(InputError, match="download failed"):
        remote.fetch(source(server))
    assert remote.fetch(source(server)).read_bytes() == CONTENT


def test_a_moved_file_and_a_wrong_checksum_are_explained(server):
    with pytest.raises(InputError, match=r"404.* has moved"):
        remote.fetch(Source(path=f"{server.url}/gone.bed"))
    with pytest.raises(InputError, match="checksum"):
        remote.fetch(source(server, sha256="0" * 64))


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", None])
def test_only_a_refresh_fetches_a_changed_file(server, validator):
    server.validator = validator
    first = remote.fetch(source(server))
    assert (remote.fetch(source(server), refresh=True) == first) == bool(validator)
    server.files["/a.bed"] = b"new"
    assert remote.fetch(source(server)).read_bytes() == CONTENT
    assert remote.fetch(source(server), refresh=True).read_bytes() == b"new"


def test_a_failed_refresh_keeps_the_last_copy(server):
    remote.fetch(source(server))
    server.files["/a.bed"], server.faults = b"a newer file", ["truncate"] * 4
    with pytest.raises(InputError):
        remote.fetch(source(server), refresh=True)
    assert remote.fetch(source(server)).read_bytes() == CONTENT


def test_ftp_is_retried_on_its_own_port_with_its_own_login(ftp):
    ftp.faults, ftp.login = ["busy", "truncate"], ("me", "p@ss")
    ftp.files["/my data/a.bed"] = CONTENT
    url = ftp.url.replace("//", "//me:p%40ss@") + "/my%20data/a.bed"
    assert remote.fetch(Source(path=url)).read_bytes() == CONTENT and not ftp.faults


def test_ftp_gives_up_on_a_cut_file_and_at_once_on_a_missing_one(ftp, waits):
    with pytest.raises(InputError, match="550: no such file"):
        remote.fetch(Source(path=f"{ftp.url}/gone.bed"))
    assert max(waits) < min(remote.RETRY_PAUSES)
    ftp.faults = ["truncate"] * 3
    with pytest.raises(InputError, match="before the whole file"):
        remote.fetch(source(ftp))


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_a_retry_waits_as_long_as_the_server_asks(server, waits, status, as_date):
    server.faults = [status]
    server.headers["Retry-After"] = formatdate(time.time() + 100, usegmt=True) if as_date else "100"
    assert remote.fetch(source(server)).read_bytes() == CONTENT
    assert 60 < max(waits) <= 100 and server.requests["/a.bed"] == 2


def test_a_wait_of_hours_is_left_to_the_user(server):
    server.faults, server.headers["Retry-After"] = [429], "7200"
    with pytest.raises(InputError, match="wait of 120 minutes"):
        remote.fetch(source(server))
    assert server.requests["/a.bed"] == 1


PACKED = gzip.compress(CONTENT)


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize(
    ("name", "sent", "file"),
    [("a.bed.gz", PACKED, PACKED), ("a.bed.gz", gzip.compress(PACKED), PACKED), ("a.bed", PACKED, CONTENT)],
    ids=["stored gz", "gz packed again", "text packed for the journey"],
)
def test_content_encoding_leaves_the_file_as_it_was_published(server, name, sent, file, pinned):
    server.files[f"/{name}"], server.headers["Content-Encoding"] = sent, "gzip"
    checksum = hashlib.md5(file).hexdigest() if pinned else None
    assert remote.fetch(Source(path=f"{server.url}/{name}", md5=checksum)).read_bytes() == file


@pytest.mark.parametrize(
    ("content", "name"),
    [(PAGE, "HTML page"), (gzip.compress(PAGE), "HTML page"), (POINTER, "Git LFS pointer")],
    ids=["page", "packed page", "pointer"],
)
def test_a_placeholder_is_refused_by_name_and_never_kept(server, tmp_path, content, name):
    (tmp_path / "a.bed").write_bytes(content)
    server.files["/a.bed"] = content
    for given in (Source(path=str(tmp_path / "a.bed")), source(server), source(server, sha256=SHA256)):
        with pytest.raises(InputError, match=name):
            remote.local_file(given)
    server.files["/a.bed"] = CONTENT
    assert remote.local_file(source(server)).read_bytes() == CONTENT


def test_a_placeholder_in_the_cache_is_fetched_again(server):
    remote.fetch(source(server)).write_bytes(PAGE)
    assert remote.fetch(source(server)).read_bytes() == CONTENT


@pytest.mark.parametrize("content", [b"<html_id>\t1\n", b"# <html>\nchr1\t1\t2\n", b"version\t1\n", b""])
def test_data_that_only_resembles_a_placeholder_passes(tmp_path, content):
    (path := tmp_path / "a.bed").write_bytes(content)
    assert remote.local_file(Source(path=str(path))) == path


@pytest.mark.parametrize(
    "url",
    [
        "https://me:secret@example.org/a.bed?token=secret",
        "https://secret@example.org/a.bed#secret",
        "https://me:se/cr?et@example.org/a.bed",
        "https://example.org/a.bed;jsessionid=secret",
        "https://example.org/a.bed?mail=me@secret.org/x",
    ],
)
def test_a_label_hides_passwords_and_tokens(url):
    assert Source(path=url).label == "https://example.org/a.bed"


def test_no_failure_or_log_line_shows_a_secret(server, ftp, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    server.files["/a.bed?token=secret"], server.faults = CONTENT, ["stall", "truncate", 500]
    failures = {
        f"{server.url}/a.bed?token=secret": "HTTP 500",
        f"{server.url}/gone.bed?token=secret": "HTTP 404",
        f"http://127.0.0.1:{free_port()}/a.bed?token=secret": "Connection refused",
        "http://127.0.0.1:secret/a.bed": "not valid",
        f"{ftp.url}/a.bed": "login was refused",
        "sftp://127.0.0.1/a.bed": "not sftp",
    }
    for url, reason in failures.items():
        with pytest.raises(InputError, match=reason) as raised:
            remote.local_file(Source(path=url.replace("//", "//me:secret@")))
        assert "secret" not in str(raised.value)
    assert "/gone.bed" in caplog.text and "secret" not in caplog.text + "".join(capsys.readouterr())
