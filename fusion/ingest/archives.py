"""ZIP files, checked before anything in them is unpacked."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fusion.ingest import limits
from fusion.ingest.text import mended
from fusion.reports import FusionError, Problem
from fusion.reports.wording import why_unread

_ENCRYPTED = 0x1
_ALWAYS_SAFE_BYTES = 50 * limits.MB
# zipfile inflates the other methods with no bound on what one read returns.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def checked_members(path: Path) -> list[zipfile.ZipInfo]:
    """The members of a ZIP file or a workbook, unless the sizes that they declare refuse it.

    zipfile never gives more of a member than was declared, so a false size gains nothing.
    """
    if not path.stat().st_size:
        raise FusionError("the file is empty")
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise FusionError("it is damaged, cut short or protected by a password") from error
    unpacked = sum(member.file_size for member in members)
    if len(members) > limits.MAX_ARCHIVE_FILES:
        raise FusionError(f"it holds more than the limit of {limits.MAX_ARCHIVE_FILES:,} files")
    limits.check_unpacked(unpacked)
    if unpacked > max(_ALWAYS_SAFE_BYTES, limits.MAX_EXPANSION * path.stat().st_size):
        raise FusionError(f"it unpacks to over the limit of {limits.MAX_EXPANSION} times its size")
    if any(member.compress_type not in _BOUNDED_METHODS for member in members):
        raise FusionError("it uses a compression other than Deflate: unpack it first")
    return members


def unpack(path: Path, folder: Path) -> Iterator[Problem]:
    """Write the archive's files, always as plain files, under the folder."""
    members = checked_members(path)
    with zipfile.ZipFile(path) as archive:
        for member in members:
            try:
                _unpack_member(archive, member, folder)
            except Exception as error:
                yield Problem(f"{path}/{member.filename}", f"not unpacked: {why_unread(error)}")


def _unpack_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> None:
    name = mended(member.filename).replace("\\", "/")
    if name.endswith("/"):
        return
    limits.check_depth(name.count("/"))
    target = folder.joinpath(PurePosixPath(name)).resolve()
    if not target.is_relative_to(folder.resolve()):
        raise FusionError("its path leads outside the archive")
    if member.flag_bits & _ENCRYPTED:
        raise FusionError("it is protected by a password")
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as packed, target.open("xb") as file:
        try:
            shutil.copyfileobj(packed, file)
        except BaseException:
            file.close()
            target.unlink()
            raise
