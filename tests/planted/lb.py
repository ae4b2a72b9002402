PLANTED = [
    ("spec", "here.deadline >= now + NOTICE", "here.deadline >= now"),
    ("spec", "vig_load16(ip->id), ip->next_proto_id}", "vig_load16(ip->id), 0}"),
    ("sticky", "&& emap_has(backends, &backend) ? backend", "&& emap_full(backends) ? backend"),
    ("avoids_dead", "if (emap_has(backends, &picked.backend))", "if (picked.backend)"),
    ("available", "      vig_count(flows_full);", "      return vig_drop(flows_full);"),
    ("remembers", "if (backend && !emap_put(flows", "if (!backend && !emap_put(flows"),
    ("errors_follow", "vig_load32(quoted->dst), vig_load16(ports + 2)", "datagram.source, 0"),
    ("fragments_follow", "at->fragment == VIG_FRAGMENT_FIRST &&", "at->l4_kind == VIG_L4_TCP &&"),
    ("outsiders_cannot_join", "pkt->port != INSIDE || ", ""),
    ("one_place_each", "emap_index(backends, &backend)", "0"),
    ("terms", " || !sender", ""),
    ("transparent", "vig_store48(pkt->data, backend)", "vig_store48(pkt->data + 6, backend)"),
]
