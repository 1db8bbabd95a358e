"""From a photo to its caption, scene graph and proposals."""
