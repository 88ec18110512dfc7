"""LVSM (Jin et al., ICLR 2025), decoder-only: posed images to a new view, with no depth."""
