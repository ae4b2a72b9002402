PLANTED = [
    ("spec", "(state & BOTH_FINS) == BOTH_FINS", "(state & BOTH_FINS) != 0"),
    ("transparent", "vig_forward(inbound ? 0 : 1)", "vig_forward(inbound ? 0 : PORTS - 1)"),
    ("lets_out", "if (!is->inbound)\n", "if (!is->inbound && at->l4_kind)\n"),
    ("blocks_strangers", "  tmap_expire(flows6, now);\n", ""),
    ("blocks_pings", "(reopens || it.echo == REQUEST)", "reopens"),
    ("admits_replies", "is->dst_port, is->src_port", "is->src_port, is->dst_port"),
    (
        "rejects_refresh_nothing",
        "    belongs = false;\n",
        "    keep_flow(&it, state, TRANSITORY_TIMER, now);\n    belongs = false;\n",
    ),
    (
        "errors_touch_nothing",
        "&& find_flow(&quoted, &state);",
        "&& find_flow(&quoted, &state) && (keep_flow(&quoted, state, 2, vig_now()), true);",
    ),
    ("errors_go_to_sender", "quoted.is.src == it->is.dst && ", ""),
    ("outsider_cannot_cut", "VIG_TCP_FIN ? OUTSIDE_FIN", "VIG_TCP_FIN ? BOTH_FINS"),
    (
        "full_table",
        "  tmap_expire(flows4, now);\n",
        "  tmap_expire(flows4, now);\n  if (tmap_full(flows4) && tmap_has(flows4, &(flow4){0}))\n"
        "    tmap_erase(flows4, &(flow4){0});\n",
    ),
    ("deny_holds", "vig_ipv6_is_extension(", "ip->next_proto_id != 44 && vig_ipv6_is_extension("),
    ("link_works", "ROUTER_SOLICITATION = 133", "ROUTER_SOLICITATION = 135"),
]
