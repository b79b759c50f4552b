"""The MONAI Label app. All but `environment` runs in the server's own environment."""
