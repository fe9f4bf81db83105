"""The manifests of the model packs. Installed as `facetagd_packs`."""
