"""The two papers' networks. They import torch alone, so the command starts without MONAI."""

from retina_networks.networks.mtpa_unet import MTPAUNet
from retina_networks.networks.transegnet import TranSegNet

__all__ = ["MTPAUNet", "TranSegNet"]
