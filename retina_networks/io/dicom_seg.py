"""Write a mask as a DICOM Segmentation, tied to its source frames. It carries the source's patient fields."""

import io

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import ExplicitVRLittleEndian

from retina_networks import __version__
from retina_networks.classes import BELOW, FLUID, LAYERS
from retina_networks.errors import UnreadableFile
from retina_networks.io.dicom import frame_count, read_header
from retina_networks.io.types import Photo, Scans

# The standard lets these be empty, and anonymisers often drop them; a segmentation has to repeat them.
MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"),
    *("StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)
SEGMENT_OF_CLASS = np.array([*range(BELOW), 0, BELOW], np.uint8)  # The seven layers, then fluid.


def encode_segmentation(mask: np.ndarray, image: Photo | Scans) -> bytes:
    sources = [_as_source(read_header(path)) for path in image.dicom_files]
    if isinstance(image, Photo):
        segments = [("vessels", codes.SCT.BloodVessel)]
        frames = np.zeros((frame_count(sources[0]), *mask.shape), np.uint8)
        frames[image.dicom_frame] = mask
    else:
        segments = [(name, codes.SCT.Retina) for name in LAYERS] + [("fluid", codes.SCT.Edema)]
        frames = SEGMENT_OF_CLASS[mask.reshape(image.pixels.shape).clip(0, FLUID)]
    try:
        segmentation = hd.seg.Segmentation(
            source_images=sources,
            pixel_array=frames,
            segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
            segment_descriptions=[_describe(number, *segment) for number, segment in enumerate(segments, 1)],
            series_instance_uid=hd.UID(),
            series_number=900,
            sop_instance_uid=hd.UID(),
            instance_number=1,
            manufacturer="retina-networks",
            manufacturer_model_name="retina-networks",
            software_versions=__version__,
            device_serial_number="0",
            content_label="RETINA",
            transfer_syntax_uid=ExplicitVRLittleEndian,
        )
    except (AttributeError, ValueError, KeyError):
        raise UnreadableFile("The source lacks fields that a DICOM Segmentation must refer to.") from None
    buffer = io.BytesIO()
    segmentation.save_as(buffer)
    return buffer.getvalue()


def _as_source(header: Dataset) -> Dataset:
    for keyword in MAY_BE_EMPTY:
        header.setdefault(keyword, "")
    return header


def _describe(number: int, label: str, kind: Code) -> hd.seg.SegmentDescription:
    return hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=label,
        segmented_property_category=(
            codes.SCT.MorphologicallyAbnormalStructure if label == "fluid" else codes.SCT.AnatomicalStructure
        ),
        segmented_property_type=kind,
        algorithm_type=hd.seg.SegmentAlgorithmTypeValues.AUTOMATIC,
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            name="retina-networks", version=__version__, family=codes.cid7162.ArtificialIntelligence
        ),
    )
