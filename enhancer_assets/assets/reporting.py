"""The report, built from whatever results are current."""

from enhancer_assets.assets.steps import Group
from enhancer_assets.report.page import Results, report_files

group = Group("report")


@group.asset(None)
def report(results: Results) -> dict[str, bytes]:
    """`report.html`, one self-contained page; its figures as SVG; and an IGV session for the exported tracks."""
    return report_files(results)
