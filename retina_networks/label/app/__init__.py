"""The folder that MONAI Label loads."""
