// Web traffic from port 0 is numbered, logged, held to a rate and delayed. The rest just crosses.
FromDevice(0) -> length :: CheckLength(1514) -> kinds :: IPClassifier(tcp dst port 80, -);
kinds[0] -> FlowID -> Log -> limit :: RateLimit(RATE 100, BURST 5) -> Delay(50ms) -> ToDevice(1);
kinds[1] -> ToDevice(1);
length[1] -> excess :: Discard;
limit[1] -> excess;

FromDevice(1) -> ToDevice(0);
