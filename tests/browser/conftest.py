from rig.browser import chromium, serve, visit

__all__ = ["chromium", "serve", "visit"]
