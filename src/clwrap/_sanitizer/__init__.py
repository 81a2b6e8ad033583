"""Finding a kernel's bad accesses, by trying it on copies that lie between zones of poison."""

from clwrap._sanitizer.sanitizer import sanitize as sanitize
