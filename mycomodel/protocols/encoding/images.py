"""The images that one server takes, which may be fewer than its protocol has."""

from mycomodel._util.media import Source
from mycomodel.protocols.encoding.attachments import is_common_image
from mycomodel.protocols.encoding.options import ResolvedOptions


def server_takes_image(source: Source, options: ResolvedOptions) -> bool:
    dialect = options.dialect
    if source.url and not dialect.fetches_images:
        return False
    return is_common_image(source, options) and source.media_type not in dialect.refused_image_types
