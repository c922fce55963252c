def pytest_addoption(parser):
    parser.addoption(
        "--engine",
        choices=["plain", "speculation", "tensor-parallel"],
        default="plain",
        help="how test_vllm_server.py starts vLLM",
    )
