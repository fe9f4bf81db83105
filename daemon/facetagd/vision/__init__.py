"""From pixels to faces: detection, alignment, quality and embeddings."""
