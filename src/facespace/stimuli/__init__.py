"""Averages, morphs, transforms and masks for experiments."""
