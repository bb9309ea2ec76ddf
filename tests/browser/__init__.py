"""Tests in Chromium. As a package, they share one browser, which ends with the last of them."""
