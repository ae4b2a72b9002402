// A stateful firewall, whose rules can change while it runs. Port 0 is inside.
FromDevice(0) -> kinds;
FromDevice(1) -> kinds;

// ARP and neighbour discovery pass, so that hosts can find each other.
kinds :: IPClassifier(arp or (icmp6 and icmp type 133-136), -);
kinds[0] -> across :: ToOtherDevice;
kinds[1] -> firewall :: StatefulFirewall -> across;
firewall[1] -> Alert -> denied :: Discard;
