"""Case-based reasoning for clinical data.

Public names load on first use, so that a command pays only for what it runs. They are listed in
`__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
