"""A command's life: its queue, its event, and what it keeps alive."""

from clwrap._queue.event import Event as Event
from clwrap._queue.event import WaitFor as WaitFor
from clwrap._queue.event import wait as wait
from clwrap._queue.profile import Profile as Profile
from clwrap._queue.queue import CommandQueue as CommandQueue
from clwrap._queue.timing import Timing as Timing
from clwrap._queue.timing import benchmark as benchmark
from clwrap._queue.user_event import UserEvent as UserEvent
