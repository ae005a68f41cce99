"""Keys, ciphertexts and operations for Python, over the C++ library. See docs/python.md.

Import them from `toruslab` itself.
"""
