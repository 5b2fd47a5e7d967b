package cloud

import "context"

// QueueService is a vendor's kind of queue, by its key in millrace.yaml.
type QueueService string

// The services.
const (
	SQS        QueueService = "sqs"
	AzureQueue QueueService = "azure"
	PubSub     QueueService = "pubsub"
)

// MaxBytes is the size of the largest message that the service is sure to take.
func (s QueueService) MaxBytes() int {
	if s == AzureQueue {
		return 64 << 10
	}
	return 256 << 10
}

// TakesBytes reports whether a message may be other than text.
func (s QueueService) TakesBytes() bool { return s == PubSub }

// QueueAddress says where a queue is.
type QueueAddress struct {
	Service QueueService
	// Name is a name or a URL in SQS, ACCOUNT/QUEUE in Azure, and projects/P/subscriptions/S in Pub/Sub.
	Name string
	// Region and Endpoint win over the environment's.
	Region, Endpoint string
}

func (a QueueAddress) String() string { return string(a.Service) + ":" + a.Name }

// Queue is an open queue, for one goroutine.
type Queue interface {
	// Receive may wait for messages, and may give none. One that is not acknowledged comes again.
	Receive(ctx context.Context) ([]Delivery, error)
	Acknowledge(ctx context.Context, d Delivery) error
	// Send writes to another queue of the same account, or in Pub/Sub to a topic.
	Send(ctx context.Context, to string, body []byte) error
	Close() error
}

// Delivery is a message as it has come this time.
type Delivery struct {
	// ID is the same each time, and Receipt is not.
	ID, Receipt string
	Body        []byte
}

// OpenQueue implements Client.
func (r Refusing) OpenQueue(context.Context, QueueAddress) (Queue, error) { return nil, r.Err }
