// An intrusion detector between ports 0 and 1. It drops only what a rule says to.
across :: ToOtherDevice;
alerts :: Alert(RATE 1000, BURST 1000) -> across;

FromDevice(0) -> signatures;
FromDevice(1) -> signatures;

signatures :: Signatures -> volume :: FlowMonitor -> scans :: ScannerDetector -> kinds;
signatures[1] -> alerts;
signatures[2] -> Alert(RATE 1000, BURST 1000) -> blocked :: Discard;
volume[1] -> alerts;
scans[1] -> alerts;

kinds :: IPClassifier(
  tcp and (dst port 80 or dst port 8080),
  udp dst port 53,
  tcp src port 22,
  tcp dst port 21,
  tcp dst port 6660-6669,
  -);

kinds[0] -> HTTPAnalyzer -> cookies :: CookieHijackDetector -> requests :: HTTPMonitor -> trojans;
kinds[1] -> DNSAnalyzer -> tunnels :: DNSTunnelDetector -> across;
kinds[2] -> SSHAnalyzer -> trojans;
kinds[3] -> FTPAnalyzer -> trojans;
kinds[4] -> trojans :: TrojanDetector -> across;
kinds[5] -> across;

cookies[1] -> alerts;
requests[1] -> alerts;
tunnels[1] -> alerts;
trojans[1] -> alerts;
