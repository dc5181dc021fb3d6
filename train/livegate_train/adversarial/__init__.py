"""Adversarial perturbations: measuring a bundle under them, and training against them (docs/papers.md)."""
