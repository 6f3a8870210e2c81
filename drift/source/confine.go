package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"terrantula/state/network"
)

// Confinement is all that a Finder may reach when others choose its locations, as on a server.
type Confinement struct {
	// Directory is where paths start. They cannot leave it, and errors do not name it.
	Directory string
	// Allowed has the hosts and buckets. Nil allows none.
	Allowed *network.AllowList
}

const projectDirectory = "the project's directory under the server's state root"

var (
	errOutside       = errors.New("it leads out of " + projectDirectory + "; use a relative path, and only relative links, that stay inside")
	errIrregular     = errors.New("it is not a regular file, and a server reads no other kind")
	errConfinedStdin = errors.New("a server has no standard input to read; name a file or an address, or scan where the state is")
	errNoDirectory   = errors.New("there is no such file, because the server has no directory for this project under a state root")
)

func (c *Confinement) openDisk() (disk, error) {
	root, err := os.OpenRoot(c.Directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoDirectory
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", projectDirectory, errors.Unwrap(err))
	}
	return confinedDisk{root}, nil
}

// confinedDisk never looks outside its root, so no answer depends on what is there.
type confinedDisk struct{ *os.Root }

func (d confinedDisk) Expand(pattern string) ([]string, error) {
	return fs.Glob(d, escapeAllButStar.Replace(filepath.ToSlash(filepath.Clean(pattern))))
}

// Open makes d an fs.FS. That of os.Root would block on a named pipe.
func (d confinedDisk) Open(path string) (fs.File, error) {
	file, err := d.openWithoutWaiting(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (d confinedDisk) openWithoutWaiting(path string) (*os.File, error) {
	return d.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (d confinedDisk) OpenState(path string) (*os.File, error) {
	file, err := d.openWithoutWaiting(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noSuchFile(projectDirectory)
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, errno
	} else if err != nil { // os.Root has no exported error for an escape
		return nil, errOutside
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		file.Close()
		return nil, errIrregular
	}
	return file, nil
}

// withoutRedirects returns a client that stays on its endpoint. The SDK's own follows a
// 307 or 308 to any host. A bucket in another region is still found, by its region's name.
func withoutRedirects(client *s3.Client) *s3.Client {
	return s3.New(client.Options(), func(options *s3.Options) {
		transport := http.DefaultTransport
		if own, ok := options.HTTPClient.(*awshttp.BuildableClient); ok {
			transport = own.GetTransport()
		}
		options.HTTPClient = network.Sender(transport.RoundTrip)
	})
}
