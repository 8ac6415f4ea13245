"""Which files a project has, their bytes, and the only code that writes them."""
