"""What the bundles' configs name. Unlike the rest of the package, this imports MONAI."""
