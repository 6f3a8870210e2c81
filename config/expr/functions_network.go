package expr

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"regexp"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func number(name string) function.Parameter { return function.Parameter{Name: name, Type: cty.Number} }

// leadingZeros matches those of an IPv4 address, which Terraform ignores and package net refuses.
var leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)

// networkFunc defines a function of a prefix and of whole numbers.
func networkFunc(
	numbers parameters, rest *function.Parameter, call func(*net.IPNet, []*big.Int) (cty.Value, error),
) function.Function {
	return define(append(parameters{text("prefix")}, numbers...), rest, func(args []cty.Value) (cty.Value, error) {
		_, network, err := net.ParseCIDR(leadingZeros.ReplaceAllString(args[0].AsString(), "$1$2"))
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(0, `must be a network, such as "10.0.0.0/16"`)
		}
		whole := make([]*big.Int, len(args)-1)
		for i, arg := range args[1:] {
			if !arg.AsBigFloat().IsInt() {
				return cty.NilVal, function.NewArgErrorf(i+1, "must be a whole number")
			}
			whole[i], _ = arg.AsBigFloat().Int(nil)
		}
		return call(network, whole)
	})
}

func cidrHost(network *net.IPNet, numbers []*big.Int) (cty.Value, error) {
	host, err := cidr.HostBig(network, numbers[0])
	return cty.StringVal(host.String()), err
}

func cidrNetmask(network *net.IPNet, _ []*big.Int) (cty.Value, error) {
	if len(network.Mask) != net.IPv4len {
		return cty.NilVal, errors.New("only an IPv4 network has a netmask")
	}
	return cty.StringVal(net.IP(network.Mask).String()), nil
}

// extendedLength returns the length of the network's prefix with more bits, of which there must be at least fewest.
func extendedLength(network *net.IPNet, more *big.Int, fewest int64) (int, error) {
	length, most := network.Mask.Size()
	if !more.IsInt64() || more.Int64() < fewest || more.Int64() > int64(most-length) {
		return 0, fmt.Errorf("a prefix of %d bits cannot be extended by %s; an address has %d", length, more, most)
	}
	return length + int(more.Int64()), nil
}

func cidrSubnet(network *net.IPNet, numbers []*big.Int) (cty.Value, error) {
	more, index := numbers[0], numbers[1]
	if _, err := extendedLength(network, more, 0); err != nil {
		return cty.NilVal, err
	}
	if index.BitLen() > int(more.Int64()) { // the library checks only the lowest 64 bits
		return cty.NilVal, fmt.Errorf("%s more bits leave no room for a subnet numbered %s", more, index)
	}
	subnet, err := cidr.SubnetBig(network, int(more.Int64()), index)
	return cty.StringVal(subnet.String()), err
}

// cidrSubnets puts each subnet at the first address after the one before it that its size allows.
func cidrSubnets(network *net.IPNet, numbers []*big.Int) (cty.Value, error) {
	if len(numbers) == 0 {
		return cty.ListValEmpty(cty.String), nil
	}
	subnets := make([]cty.Value, len(numbers))
	var subnet *net.IPNet
	for i, more := range numbers {
		length, err := extendedLength(network, more, 1)
		if err != nil {
			return cty.NilVal, function.NewArgError(i+1, err)
		}
		wrapped := false
		if i == 0 {
			subnet = &net.IPNet{IP: network.IP, Mask: net.CIDRMask(length, 8*len(network.Mask))}
		} else {
			subnet, wrapped = cidr.NextSubnet(subnet, length)
		}
		if wrapped || !network.Contains(subnet.IP) {
			return cty.NilVal, function.NewArgErrorf(i+1, "there is no room left for a prefix of %d bits", length)
		}
		subnets[i] = cty.StringVal(subnet.String())
	}
	return cty.ListVal(subnets), nil
}
