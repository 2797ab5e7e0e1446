"""Build corpus-10mb.txt and corpus-100mb.txt from Debian 12 packages.

It needs apt-get and dpkg, and installs nothing. The same package versions give the same bytes; they
are kept in FOLDER/debs and listed, with the hashes of the results, in FOLDER/MANIFEST.txt.
"""

import argparse
import gzip
import hashlib
import subprocess
import tempfile
from pathlib import Path

SOURCES = [  # package, glob, MB in the large corpus
    ("dict-gcide", "**/gcide.dict.dz", 20),
    ("linux-doc-6.1", "**/_sources/**/*.txt", 24),  # with zh/ja/ko/it translations
    ("python3.11-doc", "**/_sources/**/*.txt", 10),
    ("perl-doc", "**/*.pod", 7),
    ("fortunes", "**/games/fortunes/*", 2),
    ("libpython3.11-stdlib", "**/*.py", 6),
    ("golang-1.19-src", "**/src/[d-z]*/**/*.go", 9),
    ("manpages-de", "**/man/**/*.gz", 4),
    ("manpages-ru", "**/man/**/*.gz", 3),
    ("fortunes-ru", "**/games/fortunes/ru/*", 3),
    ("manpages-ja", "**/man/**/*.gz", 6),
    ("manpages-zh", "**/man/zh_CN/**/*.gz", 4),
    ("fortunes-zh", "**/games/fortunes/*", 2),
]


def sha(data):
    return hashlib.sha256(data).hexdigest()


def blocks(root, glob):
    """Yield the UTF-8 files in blocks of about 16 KB, cut at line ends."""
    for path in sorted(root.glob(glob)):
        if path.is_symlink() or not path.is_file() or path.suffix == ".dat":
            continue
        data = gzip.decompress(path.read_bytes()) if path.suffix in (".gz", ".dz") else path.read_bytes()
        clean = data.decode("utf-8", "ignore").encode()
        if b"\0" in data or (clean != data and path.suffix != ".dz"):  # gcide has a few stray bytes
            continue
        data, start = clean if clean.endswith(b"\n") else clean + b"\n", 0
        while start < len(data):
            end = data.find(b"\n", start + 16000) + 1 or len(data)
            yield data[start:end]
            start = end


def download(package, debs):
    if not list(debs.glob(f"{package}_*.deb")):
        subprocess.run(["apt-get", "download", package], cwd=debs, check=True)
    return max(debs.glob(f"{package}_*.deb"))


def main(folder):
    (folder / "debs").mkdir(parents=True, exist_ok=True)
    corpora, manifest = {10: {}, 100: {}}, []
    for package, glob, megabytes in SOURCES:
        deb = download(package, folder / "debs")
        manifest.append(deb.name)
        with tempfile.TemporaryDirectory(dir=folder) as unpacked:
            subprocess.run(["dpkg", "-x", deb, unpacked], check=True)
            # Ordering by hash is a fixed shuffle, and drops duplicates.
            found = sorted({sha(block): block for block in blocks(Path(unpacked), glob)}.items())
        for total, picked in corpora.items():
            size = 0
            for digest, block in found:
                if size < megabytes * total * 10_000 and digest not in picked:
                    picked[digest] = block
                    size += len(block)
    for total, picked in corpora.items():
        data = b"".join(picked[digest] for digest in sorted(picked, key=lambda digest: digest[::-1]))
        (folder / f"corpus-{total}mb.txt").write_bytes(data)
        manifest.append(f"corpus-{total}mb.txt {len(data)} bytes sha256 {sha(data)}")
    (folder / "MANIFEST.txt").write_text("\n".join(manifest) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder.resolve())
