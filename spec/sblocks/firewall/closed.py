"""With no rules, an IPv4 packet from outside gets in only if its flow is in the table."""

from state import firewall_flows, firewall_rules, firewall_spare

assume(port == 1 and pkt.ip and len(firewall_rules) == 0 and len(firewall_spare) == 0)
ip = pkt.ip
ports = (0, 0)
if ip.tcp and ip.tcp.enclosed:
    ports = (ip.tcp.dst_port, ip.tcp.src_port)
elif ip.udp and ip.udp.enclosed:
    ports = (ip.udp.dst_port, ip.udp.src_port)
if (ip.dst, ip.src) + ports + (4, ip.next_proto_id) not in firewall_flows:
    assert out.dropped
