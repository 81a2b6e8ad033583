"""Device memory, and transfers to and from it."""

from clwrap._memory.base import Memory as Memory
from clwrap._memory.buffer import Buffer as Buffer
from clwrap._memory.device_queue import DeviceQueue as DeviceQueue
from clwrap._memory.image import Image as Image
from clwrap._memory.image_format import ImageFormat as ImageFormat
from clwrap._memory.mapping import Mapping as Mapping
from clwrap._memory.pinned import pinned_empty as pinned_empty
from clwrap._memory.pipe import Pipe as Pipe
from clwrap._memory.sampler import Sampler as Sampler
from clwrap._memory.svm import SVM as SVM
from clwrap.types import struct as struct
