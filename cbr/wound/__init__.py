"""Wound photos and other images: tissue, size, healing, texture grades and lesions."""
