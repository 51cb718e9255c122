"""Public graphs by name: downloaded once, checked against their SHA-256, and kept in a cache."""

import hashlib
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.atomic import atomic_path
from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.io.account import Account
from nyears.io.blocks import open_bytes
from nyears.io.header import Wanted
from nyears.io.options import ReadOptions
from nyears.io.sheet import Sheet, table_sheet
from nyears.io.tables import open_sheet, read_table

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Dataset:
    name: str
    alias: str  # its publisher's name for it
    link: str  # what a link means
    credit: str
    terms: str
    repository: str
    commit: str
    options: dict[str, Any]
    files: dict[str, str]  # path in the repository: SHA-256
    layout: str = "table"
    dated: bool = True

    @property
    def paths(self) -> list[Path]:
        import pooch

        folder = Path(os.environ.get("NYEARS_DATA") or pooch.os_cache("nyears")).expanduser() / self.name
        return [folder / Path(file).name for file in self.files]


@cache
def all_datasets() -> list[Dataset]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Dataset(name, **entry) for name, entry in entries.items()]


def find_dataset(name: str) -> Dataset | None:
    return next((each for each in all_datasets() if name.lower() in (each.name, each.alias.lower())), None)


def named_dataset(name: str) -> Dataset:
    if dataset := find_dataset(name):
        return dataset
    raise NYearsError(
        f"there is no dataset {name!r}; choose from {', '.join(each.name for each in all_datasets())}"
    )


def show_terms(dataset: Dataset) -> None:
    note(f"{dataset.name}. Credit: {dataset.credit}. Terms: {dataset.terms}.")


def fetch(dataset: Dataset, copies: Path | None = None) -> list[Path]:
    """The dataset's files in the cache. Missing ones are downloaded, or taken from a folder of `copies`."""
    import pooch

    host = os.environ.get("NYEARS_DATA_URL", HOST).rstrip("/")
    for path, (file, checksum) in zip(dataset.paths, dataset.files.items(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        if copies is not None:
            _copy(copies, path, checksum)
            continue
        url = f"{host}/{dataset.repository}/{dataset.commit}/{file}"
        try:
            pooch.retrieve(
                url, f"sha256:{checksum}", path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=30)
            )
        except ValueError:
            raise NYearsError(f"{url} does not have the expected checksum, so it was not kept") from None
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            raise NYearsError(
                f"{url} could not be downloaded ({f'HTTP {status}' if status else type(error).__name__}); "
                f"if you have the files, run nyears datasets download {dataset.name} --from FOLDER"
            ) from None
    return dataset.paths


def dataset_sheet(dataset: Dataset, options: ReadOptions) -> Sheet:
    show_terms(dataset)
    paths = fetch(dataset)
    sheet = _nber_sheet(*paths) if dataset.layout == "nber" else open_sheet(paths[0], Wanted())
    sheet.account.origin, sheet.account.skip_bad_rows = dataset.name, bool(options.skip_bad_rows)
    sheet.defaults |= dataset.options
    return sheet


def _copy(folder: Path, path: Path, checksum: str) -> None:
    """A copy may have gained a prefix and gzip."""
    for candidate in sorted(folder.glob(f"*{path.name}*")):
        data = candidate.read_bytes()
        if candidate.suffix == ".gz" and path.suffix != ".gz":
            with open_bytes(candidate, Account(str(candidate))) as file:
                data = file.read()
        if hashlib.sha256(data).hexdigest() == checksum:
            with atomic_path(path) as temporary:
                temporary.write_bytes(data)
            return
    raise NYearsError(f"{folder} has no copy of {path.name} with the expected checksum")


def _nber_sheet(papers_file: Path, authors_file: Path) -> Sheet:
    papers, authorships = read_table(papers_file), read_table(authors_file)
    dates = papers.select(["year", "month"]).take(pc.index_in(authorships["paper"], papers["paper"]))
    joined = pa.Table.from_arrays(
        [*authorships.columns, *dates.columns], authorships.column_names + dates.column_names
    )
    return table_sheet(joined, Account("", "two joined tables"))
