/* Preloaded, this makes an ordinary file behave as a Video4Linux camera, so that FFmpeg's own code can be tested.
 *
 * Each opening gives FRAMES frames, and then does as FAULT says: "unplug", "starve" (no frame is ever ready, as
 * a driver reports it) or "hang" (the call never returns). Like a real camera, it streams to one user at a time.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 320, HEIGHT = 256, BYTES = WIDTH * HEIGHT * 3 / 2, BUFFERS = 16 };
static int streaming, given;

static int fail(int cause) {
    errno = cause;
    return -1;
}

static int dequeue(int file, struct v4l2_buffer *buffer) {
    const char *fault = getenv("FAULT");
    if (given >= atoi(getenv("FRAMES"))) {
        if (!strcmp(fault, "unplug")) return fail(ENODEV);
        if (!strcmp(fault, "hang")) streaming = 0;
        else if (fcntl(file, F_GETFL) & O_NONBLOCK) return fail(EAGAIN);
        for (;;) pause();
    }
    struct timespec now;
    usleep(10000);
    clock_gettime(CLOCK_MONOTONIC, &now);
    buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    buffer->index = given++ % BUFFERS;
    buffer->bytesused = BYTES;
    return 0;
}

int ioctl(int file, unsigned long request, void *data) {
    if (_IOC_TYPE(request) != 'V') return syscall(SYS_ioctl, file, request, data);
    struct v4l2_buffer *buffer = data;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)data =
            (struct v4l2_capability){.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        return 0;
    case VIDIOC_G_INPUT:
        *(int *)data = 0;
        return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)data)->fmt.pix =
            (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_NV12, V4L2_FIELD_NONE};
        return 0;
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)data)->count = BUFFERS;
        return streaming ? fail(EBUSY) : 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES;
        buffer->m.offset = buffer->index * BYTES;
        return 0;
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        streaming = (unsigned)request == VIDIOC_STREAMON;
        given = 0;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(file, buffer);
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
        return 0;
    }
    return fail(ENOTTY);
}
