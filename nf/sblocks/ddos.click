// Defends the inside, port 0, against floods from outside.
inside :: ToDevice(0);
alerts :: Alert -> flooded :: Discard;

FromDevice(1)
  -> syn :: SYNFlood(RATE 1000, BURST 1000)
  -> udp :: UDPFlood(RATE 20000, BURST 20000)
  -> icmp :: ICMPFlood(RATE 200, BURST 200)
  -> inside;

syn[1] -> alerts;
udp[1] -> alerts;
icmp[1] -> alerts;

FromDevice(0) -> ToDevice(1);
