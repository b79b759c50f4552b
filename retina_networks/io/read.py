from pathlib import Path
from retina_networks.io.images import read_pages, to_grey
from retina_networks.io.types import Photo, Scans
def read_photo(path): return Photo(pixels=next(read_pages(Path(path), lambda *a: None)))
def read_scans(path): return [Scans(pixels=to_grey(next(read_pages(Path(path), lambda *a: None)))[None])]
