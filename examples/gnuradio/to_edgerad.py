#!/usr/bin/python3
"""A GNU Radio 3.10 flowgraph that hands a receiver's samples to `edgerad run` over ZeroMQ.

A file of complex64 stands in for the receiver. For a radio, connect its source block, such as
`uhd.usrp_source` or `soapy.source`, in place of the file source and the throttle.

    /usr/bin/python3 to_edgerad.py samples.cf32 --rate 1e6 &
    edgerad run sea --source zmq://127.0.0.1:5555 --radar radar.toml
"""

import argparse
import time

from gnuradio import blocks, gr, zeromq


class ToEdgerad(gr.top_block):
    def __init__(self, path, rate_hz, address, push=False, pass_tags=True):
        super().__init__("To edgerad")
        self.receiver = blocks.file_source(gr.sizeof_gr_complex, path, repeat=False)
        self.throttle = blocks.throttle(gr.sizeof_gr_complex, rate_hz)
        # With its tags passed on, each message says where it lies in the stream, so that losses show.
        kind = zeromq.push_sink if push else zeromq.pub_sink
        self.sink = kind(gr.sizeof_gr_complex, 1, address, 100, pass_tags, -1)
        self.connect(self.receiver, self.throttle, self.sink)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", help="complex64 samples, as a File Sink writes them")
    parser.add_argument("--rate", type=float, required=True, help="samples a second")
    parser.add_argument("--address", default="tcp://127.0.0.1:5555")
    parser.add_argument("--push", action="store_true", help="use a PUSH sink, for --source zmq-pull://")
    parser.add_argument("--no-tags", action="store_true", help="send bare samples")
    args = parser.parse_args()
    flowgraph = ToEdgerad(args.file, args.rate, args.address, args.push, not args.no_tags)
    time.sleep(1)  # a PUB sink drops what comes before a subscriber has joined
    flowgraph.run()
    time.sleep(1)  # and what is still queued when it closes


if __name__ == "__main__":
    main()
