"""The report's files in a results folder, which may also hold the user's own."""

from pathlib import Path

from streamgaze.errors import OutputError

PAGE, FIGURES = "report.html", "figures"
LISTING = ".streamgaze-figures"  # names the files in FIGURES that are ours
REPORT_FILES = (PAGE, f"{FIGURES}/{LISTING}")
_SIGNATURE = b'<meta name="generator" content="streamgaze">'


def remove_report(folder: Path) -> None:
    """Remove an earlier report, which would not match new tables, and nothing else."""
    page, figures = folder / PAGE, folder / FIGURES
    try:
        if page.is_file() and _is_ours(page):
            page.unlink()
        if (figures / LISTING).is_file():
            ours = (figures / LISTING).read_text("utf-8", "replace").splitlines()
            for path in [*(path for path in figures.iterdir() if path.name in ours), figures / LISTING]:
                path.unlink()
            if not figures.is_symlink() and not any(figures.iterdir()):
                figures.rmdir()
    except OSError as error:
        raise OutputError(
            f"Cannot remove the out-of-date {error.filename} ({error.strerror}): close any program that has it open."
        ) from None


def _is_ours(page: Path) -> bool:
    with page.open("rb") as file:
        return _SIGNATURE in file.read(500)
