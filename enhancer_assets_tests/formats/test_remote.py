import hashlib

import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats import remote
from enhancer_assets.study import Source
from enhancer_assets_tests.servers import file_server

CONTENT = b"chr1\t1\t2\n" * 2000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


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


def test_a_label_hides_passwords_and_tokens():
    assert Source(path="https://me:secret@example.org/a.bed?token=secret").label == "https://example.org/a.bed"
