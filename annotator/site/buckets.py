"""How to talk to an S3 bucket, so that other vendors' services take it too."""

from typing import Any
from urllib.parse import urlsplit

# Aliyun OSS, Tencent COS and Huawei OBS want the bucket in the host's name. A server of one's own seldom has it there.
_BUCKET_IN_HOST = (".aliyuncs.com", ".myqcloud.com", ".myhuaweicloud.com")


def client_config(endpoint: str) -> Any:
    """Give boto3's settings for an endpoint."""
    from botocore.config import Config

    in_host = (urlsplit(endpoint).hostname or "").endswith(_BUCKET_IN_HOST)
    return Config(
        # By default boto3 sends each upload in chunks with a checksum at the end, which those three refuse.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        s3={"addressing_style": "virtual"} if in_host else None,
    )
