"""Which torch `./run` takes, and what an upload to another vendor's bucket looks like."""

import io

import boto3
import pytest
from botocore.awsrequest import AWSResponse

from annotator.site.buckets import client_config
from tools.install import CPU_TORCH, steps


@pytest.mark.parametrize(
    ("platform", "gpu", "pip_settings", "cpu_torch"),
    [
        ("linux", False, "global.timeout='60'", True),
        ("linux", True, "", False),
        ("darwin", False, "", False),
        ("linux", False, "global.index-url='https://example.org/simple?a.b=c'", False),
        ("linux", False, ":env:.extra-index-url='https://example.org/simple'", False),
    ],
)
def test_the_cpu_build_is_taken_only_where_nothing_else_was_asked_for(platform, gpu, pip_settings, cpu_torch):
    commands = " ".join(
        map(" ".join, steps(dev=False, platform=platform, gpu=gpu, pip_settings=pip_settings))
    )
    assert (CPU_TORCH in commands, "[dev]" in commands) == (cpu_torch, False)


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("oss-cn-hangzhou.aliyuncs.com", "ours.oss-cn-hangzhou.aliyuncs.com/a"),
        ("cos.ap-guangzhou.myqcloud.com", "ours.cos.ap-guangzhou.myqcloud.com/a"),
        ("obs.cn-north-4.myhuaweicloud.com", "ours.obs.cn-north-4.myhuaweicloud.com/a"),
        ("minio.example.org", "minio.example.org/ours/a"),
    ],
)
def test_an_upload_has_no_chunked_checksum_and_the_address_that_its_vendor_takes(host, address):
    """Nothing is sent: the request is answered before it leaves."""
    keys = {"aws_access_key_id": "x", "aws_secret_access_key": "x", "region_name": "x"}
    client, sent = (
        boto3.client("s3", endpoint_url=f"https://{host}", config=client_config(f"https://{host}"), **keys),
        [],
    )

    def answer(request, **_details):
        sent.append(request)
        reply = AWSResponse(request.url, 200, {}, None)
        reply._content = b""
        return reply

    client.meta.events.register("before-send", answer)
    client.upload_fileobj(io.BytesIO(b"text"), "ours", "a")
    (request,) = sent
    assert request.url == f"https://{address}"
    assert not [
        name
        for name in request.headers
        if any(part in name.lower() for part in ("checksum", "trailer", "encoding"))
    ]
