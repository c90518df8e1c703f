"""Each `with_*` module has `client(job, url)`, which does all the set-up and returns a `Call`.

Whatever can be made once (the client, the messages in the library's own types) is made in the
set-up. A call sends the request, reads the stream, joins the text and parses the tool inputs.
"""

from collections.abc import Awaitable, Callable

from ..traffic import Reply

Call = Callable[[], Awaitable[Reply]]
