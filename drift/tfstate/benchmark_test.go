package tfstate

import (
	"fmt"
	"strings"
	"testing"
)

// benchmarkAttributes resembles an aws_instance: about 2 kB, with one secret.
const benchmarkAttributes = `{"ami":"ami-0a1b2c3d4e5f67890","arn":"arn:aws:ec2:eu-west-1:123456789012:instance/i-%017[1]x",
"associate_public_ip_address":false,"availability_zone":"eu-west-1a",
"capacity_reservation_specification":[{"capacity_reservation_preference":"open","capacity_reservation_target":[]}],
"cpu_options":[{"amd_sev_snp":"","core_count":2,"threads_per_core":2}],"disable_api_stop":false,"disable_api_termination":false,
"ebs_block_device":[],"ebs_optimized":true,"enclave_options":[{"enabled":false}],"get_password_data":false,"hibernation":false,
"host_id":"","iam_instance_profile":"fleet-node","id":"i-%017[1]x","instance_initiated_shutdown_behavior":"stop",
"instance_state":"running","instance_type":"m6i.xlarge","ipv6_address_count":0,"ipv6_addresses":[],"key_name":"fleet",
"metadata_options":[{"http_endpoint":"enabled","http_put_response_hop_limit":2,"http_tokens":"required","instance_metadata_tags":"disabled"}],
"monitoring":true,"outpost_arn":"","password_data":"","placement_group":null,
"policy":"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:GetObject\",\"Resource\":\"arn:aws:s3:::fleet/%[1]d/*\"}]}",
"primary_network_interface_id":"eni-%017[1]x","private_dns":"node-%[1]d.eu-west-1.compute.internal","private_ip":"10.0.12.34",
"root_block_device":[{"delete_on_termination":true,"device_name":"/dev/xvda","encrypted":true,"iops":3000,
"kms_key_id":"arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab","tags":{},"throughput":125,
"volume_id":"vol-%017[1]x","volume_size":100,"volume_type":"gp3"}],"source_dest_check":true,"subnet_id":"subnet-0123456789abcdef0",
"tags":{"Fleet":"prod","Name":"node-%[1]d","Owner":"platform","Runbook":"https://wiki.example.com/fleet"},
"tags_all":{"Fleet":"prod","Name":"node-%[1]d","Owner":"platform","Runbook":"https://wiki.example.com/fleet"},"tenancy":"default",
"timeouts":null,"user_data":"%040[1]x","vpc_security_group_ids":["sg-0123456789abcdef0","sg-0fedcba9876543210"]}`

// repeatInstance fills in the layout with each number below count.
func repeatInstance(count int, layout string) string {
	instances := make([]string, count)
	for i := range instances {
		instances[i] = fmt.Sprintf(layout, i)
	}
	return strings.Join(instances, ",")
}

func BenchmarkRead(b *testing.B) {
	const (
		count    = 100_000
		instance = `{"index_key":%[1]d,"attributes":` + benchmarkAttributes + `,"sensitive_attributes":[],"dependencies":["aws_subnet.a"]}`
		identity = `"mode":"managed","type":"aws_instance","name":"node"`
	)
	for _, layout := range []struct {
		name  string
		state func() string
	}{
		{"one resource", func() string {
			return rawState(`{` + identity + `,"instances":[` + repeatInstance(count, instance) + `]}`)
		}},
		{"many resources", func() string { return rawState(repeatInstance(count, `{`+identity+`,"instances":[`+instance+`]}`)) }},
		{"address last", func() string {
			return rawState(`{"instances":[` + repeatInstance(count, instance) + `],` + identity + `}`)
		}},
		{"show", func() string {
			return shownState(`"resources":[` + repeatInstance(count, `{`+identity+`,"index":%[1]d,"values":`+benchmarkAttributes+`}`) + `]`)
		}},
	} {
		b.Run(layout.name, func(b *testing.B) {
			state := layout.state()
			b.Run("no attributes", func(b *testing.B) { benchmarkRead(b, state) })
			b.Run("three attributes", func(b *testing.B) { benchmarkRead(b, state, "id", "instance_type", "tags") })
		})
	}
}

func benchmarkRead(b *testing.B, state string, names ...string) {
	needed := &Selection{}
	for _, name := range names {
		needed.Add(name)
	}
	b.SetBytes(int64(len(state)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := trace(strings.NewReader(state), func(*Instance) *Selection { return needed }, func(i *Instance) error {
			for _, name := range names {
				if _, _, err := i.Attribute(name); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}
