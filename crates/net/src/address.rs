//! Which IP addresses belong to the public internet, after IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const LOOPBACK: &str = "loopback";
const PRIVATE: &str = "private";
const LINK_LOCAL: &str = "link-local";
const CARRIER_NAT: &str = "carrier-grade NAT";
const UNSPECIFIED: &str = "unspecified";
const MULTICAST: &str = "multicast";
const RESERVED: &str = "reserved";

/// What kind of address this is, or `None` for a public one.
pub fn special_class(address: IpAddr) -> Option<&'static str> {
    match address {
        IpAddr::V4(address) => v4_class(address),
        IpAddr::V6(address) => v6_class(address),
    }
}

/// Where proxies such as Clash and Surge take the addresses that they hand out in place of real ones.
pub fn is_fake(address: IpAddr) -> bool {
    matches!(address.to_canonical(), IpAddr::V4(v4) if matches!(v4.octets(), [198, 18..=19, ..]))
}

/// Known not to be on the public internet. A proxy's fake address may stand for any.
pub fn is_internal(address: IpAddr) -> bool {
    special_class(address).is_some() && !is_fake(address)
}

fn v4_class(address: Ipv4Addr) -> Option<&'static str> {
    match address.octets() {
        [0, ..] => Some(UNSPECIFIED),
        [127, ..] => Some(LOOPBACK),
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => Some(PRIVATE),
        [169, 254, ..] => Some(LINK_LOCAL),
        [100, 64..=127, ..] => Some(CARRIER_NAT),
        [224..=239, ..] => Some(MULTICAST),
        // Protocol assignments, 6to4 relays, benchmarking, and future use.
        [192, 0, 0, _] | [192, 88, 99, _] | [198, 18..=19, ..] | [240..=255, ..] => Some(RESERVED),
        // Azure's host services, reachable only from inside its machines.
        [168, 63, 129, 16] => Some(RESERVED),
        _ if address.is_documentation() => Some(RESERVED),
        _ => None,
    }
}

fn v6_class(address: Ipv6Addr) -> Option<&'static str> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 0] => Some(UNSPECIFIED),
        [0, 0, 0, 0, 0, 0, 0, 1] => Some(LOOPBACK),
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => v4_class((u32::from(high) << 16 | u32::from(low)).into()),
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..] => Some(PRIVATE),
        [0xfe80..=0xfebf, ..] => Some(LINK_LOCAL),
        [0xff00..=0xffff, ..] => Some(MULTICAST),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Some(RESERVED),
        [0x2000..=0x3fff, ..] => None,
        _ => Some(RESERVED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_range_is_classed_up_to_its_edges() {
        let cases = [
            (Some(UNSPECIFIED), "0.0.0.0 0.255.255.255 :: ::ffff:0.0.0.0"),
            (Some(LOOPBACK), "127.0.0.1 127.255.255.255 ::1"),
            (Some(LOOPBACK), "::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::"),
            (Some(PRIVATE), "10.0.0.0 172.16.0.0 172.31.255.255 192.168.0.1"),
            (Some(PRIVATE), "fc00:: fdff::1 fec0::1 2002:c0a8:1::5 64:ff9b::a00:1"),
            (Some(LINK_LOCAL), "169.254.0.1 fe80::1 febf::1 ::ffff:169.254.9.9"),
            (Some(CARRIER_NAT), "100.64.0.0 100.127.255.255"),
            (Some(MULTICAST), "224.0.0.1 239.255.255.255 ff02::1"),
            (Some(RESERVED), "192.0.0.8 192.0.2.1 198.51.100.1 203.0.113.1"),
            (Some(RESERVED), "198.18.0.0 198.19.255.255 240.0.0.0 255.255.255.255"),
            (Some(RESERVED), "::10.0.0.1 ::ffff:0:a00:1 64:ff9b:1::1 100::1"),
            (Some(RESERVED), "2001::1 2001:db8::1 3fff::1 4000::1"),
            (None, "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0"),
            (None, "126.255.255.255 128.0.0.0 172.15.255.255 172.32.0.0"),
            (None, "169.253.0.1 192.0.1.1 198.17.0.1 198.20.0.0 223.255.255.255"),
            (None, "2001:200::1 2606:4700::1 ::ffff:11.0.0.1 64:ff9b::b00:1 2002:b00:1::"),
        ];
        for (class, addresses) in cases {
            for address in addresses.split(' ') {
                assert_eq!(special_class(address.parse().unwrap()), class, "{address}");
            }
        }
    }
}
