"""`retina demo`."""

from argparse import Namespace

from PIL import Image
from skimage.data import retina

from retina_networks.batch.run import run_batch
from retina_networks.batch.work import Order, Settings
from retina_networks.cli.segment import finish
from retina_networks.io.atomic import atomically
from retina_networks.io.given import Given
from retina_networks.synthetic import synthetic_volume


def run(arguments: Namespace) -> int:
    out = arguments.output
    photo, volume = out / "samples" / "sample_photo.png", out / "samples" / "synthetic_volume.tif"
    pixels, _, spacing = synthetic_volume()
    for path, pages in ((photo, [retina()]), (volume, pixels)):
        if not path.exists():
            first, *others = map(Image.fromarray, pages)
            with atomically(path) as partial:
                first.save(partial, save_all=bool(others), append_images=others)
    jobs = {
        "A real fundus photo (CC0, from scikit-image)": (photo, Settings(job="vessels")),
        "A synthetic OCT volume: drawn, not a real eye": (
            volume,
            Settings(job="layers", given=Given(spacing=spacing, eye="OD", first_scan="superior")),
        ),
    }
    statuses = []
    for title, (path, settings) in jobs.items():
        print(f"{title}:")
        order = Order(settings=settings, out=out.absolute(), device=arguments.device)
        statuses.append(finish(run_batch([path], order), out))
    return max(statuses)
