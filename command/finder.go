package command

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"terrantula/config/words"
	"terrantula/drift/source"
)

const (
	connectTimeout = 10 * time.Second
	// awsHeaderTimeout is for the requests that a Finder does not see, such as those for credentials.
	awsHeaderTimeout = 30 * time.Second

	defaultAWSRegion = "us-east-1" // S3 there reports the right region for a bucket that is elsewhere
	defaultTFCHost   = "app.terraform.io"
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	return transport
}

// finder returns a Finder that reads states with the credentials that Terraform would use. It opens no file and no
// connection until a location needs one.
func (s *session) finder() *source.Finder {
	finder := &source.Finder{
		Stdin: s.process.Stdin, LockTimeout: s.flags.lockTimeout,
		Transport: newTransport(), S3: s.s3Client, TFC: s.tfcAccount,
	}
	if user, password := s.process.Getenv("TF_HTTP_USERNAME"), s.process.Getenv("TF_HTTP_PASSWORD"); user != "" || password != "" {
		finder.BasicAuth = url.UserPassword(user, password)
	}
	return finder
}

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
		return nil, errors.New("AWS_ENDPOINT_URL or AWS_ENDPOINT_URL_S3 is not a server's address; write it as https://HOST[:PORT]")
	}
	config, err := awsconfig.LoadDefaultConfig(s.ctx, func(options *awsconfig.LoadOptions) error {
		options.Logger = logging.Nop{}
		options.Region, options.DefaultRegion = cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")), defaultAWSRegion
		options.HTTPClient = awshttp.NewBuildableClient().
			WithDialerOptions(func(dialer *net.Dialer) { dialer.Timeout = connectTimeout }).
			WithTransportOptions(func(transport *http.Transport) { transport.ResponseHeaderTimeout = awsHeaderTimeout })
		if id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
			options.Credentials = credentials.NewStaticCredentialsProvider(id, secret, getenv("AWS_SESSION_TOKEN"))
		}
		if strings.EqualFold(getenv("AWS_EC2_METADATA_DISABLED"), "true") {
			options.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		return nil
	})
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok {
		return nil, fmt.Errorf("there is no AWS profile %s; check AWS_PROFILE and ~/.aws/config", words.Quote(missing.Profile))
	} else if err != nil { // err is not shown, because it can quote a credentials file
		return nil, errors.New(`the AWS configuration cannot be loaded; check the AWS_ variables and the files in ~/.aws with "aws configure list"`)
	}
	return s3.NewFromConfig(config, func(options *s3.Options) {
		if endpoint != "" {
			options.BaseEndpoint = aws.String(endpoint)
		}
		options.UsePathStyle = options.BaseEndpoint != nil // other servers seldom have a host name per bucket
	}), nil
}

func (s *session) tfcAccount() (source.TFCAccount, error) {
	written := cmp.Or(s.process.Getenv("TFE_ADDRESS"), defaultTFCHost)
	if !strings.Contains(written, "://") {
		written = "https://" + written
	}
	address := parseServerURL(written)
	if address == nil {
		return source.TFCAccount{}, errors.New("TFE_ADDRESS is not a server's address; write it as https://HOST[:PORT]")
	}
	variables := tokenVariables(address)
	for _, variable := range variables {
		token := strings.TrimSpace(s.process.Getenv(variable))
		if strings.ContainsFunc(token, unicode.IsControl) {
			return source.TFCAccount{}, fmt.Errorf("%s holds a line break or another control character; set it to the token alone", variable)
		}
		if token != "" {
			return source.TFCAccount{Address: address, Token: token}, nil
		}
	}
	return source.TFCAccount{}, fmt.Errorf("there is no token for %s; set %s to a user or team token", address.Host, variables[len(variables)-1])
}

// tokenVariables names the variables that can hold a host's token, the most specific first.
// The last is the spelling that every shell accepts.
func tokenVariables(address *url.URL) []string {
	var variables []string
	for _, host := range []string{address.Host, address.Hostname()} {
		dashed := strings.ReplaceAll(strings.ToLower(host), ".", "_")
		for _, name := range []string{dashed, strings.ReplaceAll(dashed, "-", "__")} {
			variables = append(variables, "TF_TOKEN_"+strings.ToUpper(name), "TF_TOKEN_"+name)
		}
	}
	return variables
}

// parseServerURL returns nil for anything but an http(s) URL without credentials or query.
func parseServerURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" || address.User != nil || address.RawQuery != "" {
		return nil
	}
	return address
}
