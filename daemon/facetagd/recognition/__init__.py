"""Clustering faces and matching them to people: arrays in, arrays out."""
