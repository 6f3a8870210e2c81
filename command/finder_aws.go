package command

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"terrantula/config/words"
	"terrantula/state/network"
)

// s3Client builds the session's one client when a state or a catalog first needs it.
func (s *session) s3Client() (*s3.Client, error) {
	s.s3.once.Do(func() { s.s3.client, s.s3.err = s.newS3Client() })
	return s.s3.client, s.s3.err
}

type lazyS3Client struct {
	once   sync.Once
	client *s3.Client
	err    error
}

// newS3Client uses the standard AWS configuration chain. The SDK cannot be given a substitute for the process's
// environment. So the variables that decide where requests go are passed to it explicitly, and it reads the rest,
// such as AWS_PROFILE, itself.
func (s *session) newS3Client() (*s3.Client, error) {
	getenv := s.process.Getenv
	endpoint := cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
	if strings.EqualFold(getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), "true") {
		endpoint = ""
	}
	if endpoint != "" && parseServerURL(endpoint) == nil {
		return nil, errors.New(
			"AWS_ENDPOINT_URL or AWS_ENDPOINT_URL_S3 is not a server's address; write it as https://HOST[:PORT]")
	}
	config, err := awsconfig.LoadDefaultConfig(s.ctx, func(options *awsconfig.LoadOptions) error {
		options.Logger = logging.Nop{}
		options.Region = cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
		options.DefaultRegion = defaultAWSRegion
		options.APIOptions = append(options.APIOptions, network.NameRefusedRoles)
		options.WebIdentityRoleCredentialOptions = network.NameUnreadableToken
		options.HTTPClient = awshttp.NewBuildableClient().
			WithDialerOptions(func(dialer *net.Dialer) { dialer.Timeout = connectTimeout }).
			WithTransportOptions(func(transport *http.Transport) {
				transport.ResponseHeaderTimeout = awsHeaderTimeout
				transport.MaxIdleConnsPerHost = network.ConcurrentReads
			})
		if id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
			options.Credentials = credentials.NewStaticCredentialsProvider(id, secret, getenv("AWS_SESSION_TOKEN"))
		}
		if strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "true") {
			options.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		return nil
	})
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok {
		return nil, fmt.Errorf("there is no AWS profile %s; check AWS_PROFILE and ~/.aws/config",
			words.Quote(missing.Profile))
	} else if err != nil { // err is not shown, because it can quote a credentials file
		return nil, errors.New(`the AWS configuration cannot be loaded; ` +
			`check the AWS_ variables and the files in ~/.aws with "aws configure list"`)
	}
	return s3.NewFromConfig(config, func(options *s3.Options) {
		if endpoint != "" {
			options.BaseEndpoint = aws.String(endpoint)
		}
		options.UsePathStyle = options.BaseEndpoint != nil // other servers seldom have a host name per bucket
	}), nil
}
