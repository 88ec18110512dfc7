"""Vision-language models behind one narrow interface."""
