package io.hollowmark.conformance.recorder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.hollowmark.runtime.loop.CannotRun;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;

/** Serves a {@link FakeRuntime} by gRPC on a Unix socket. */
final class CriServer implements AutoCloseable {
  private static final String PROTO_FILE =
      "staging/src/k8s.io/cri-api/pkg/apis/runtime/v1/api.proto";

  private final EventLoopGroup threads =
      new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  private final Server server;

  CriServer(Descriptors.FileDescriptor api, FakeRuntime runtime, Path socket) throws IOException {
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(socket))
            .channelType(NioServerDomainSocketChannel.class)
            .bossEventLoopGroup(threads)
            .workerEventLoopGroup(threads);
    for (Descriptors.ServiceDescriptor service : api.getServices()) {
      ServerServiceDefinition.Builder definition =
          ServerServiceDefinition.builder(service.getFullName());
      service
          .getMethods()
          .forEach(
              method ->
                  definition.addMethod(
                      MethodDescriptor.newBuilder(
                              marshaller(method.getInputType()), marshaller(method.getOutputType()))
                          .setType(MethodDescriptor.MethodType.UNARY)
                          .setFullMethodName(service.getFullName() + "/" + method.getName())
                          .build(),
                      ServerCalls.asyncUnaryCall(
                          (request, answer) -> {
                            try {
                              CriMessage response = CriMessage.empty(method.getOutputType());
                              runtime.answer(method.getName(), request, response);
                              answer.onNext(response);
                              answer.onCompleted();
                            } catch (StatusRuntimeException refusal) {
                              answer.onError(refusal);
                            }
                          })));
      builder.addService(definition.build());
    }
    server = builder.build().start();
  }

  /**
   * The interface as this kubelet speaks it. Go's protobuf generator leaves the descriptor in the
   * binary, from the file's name, which is its first field, to its syntax, which is its last.
   */
  static Descriptors.FileDescriptor apiOf(Path kubelet)
      throws IOException, Descriptors.DescriptorValidationException {
    String binary = Files.readString(kubelet, ISO_8859_1);
    String last = "b\6proto3";
    int start = binary.indexOf("\n" + (char) PROTO_FILE.length() + PROTO_FILE);
    if (start < 0) {
      throw new CannotRun(kubelet + " holds no descriptor of " + PROTO_FILE);
    }
    String descriptor = binary.substring(start, binary.indexOf(last, start) + last.length());
    return Descriptors.FileDescriptor.buildFrom(
        FileDescriptorProto.parseFrom(descriptor.getBytes(ISO_8859_1)),
        new Descriptors.FileDescriptor[0]);
  }

  @Override
  public void close() {
    server.shutdownNow();
    threads.shutdownGracefully().awaitUninterruptibly();
  }

  private static MethodDescriptor.Marshaller<CriMessage> marshaller(Descriptors.Descriptor type) {
    return new MethodDescriptor.Marshaller<>() {
      @Override
      public InputStream stream(CriMessage message) {
        return message.bytes().newInput();
      }

      @Override
      public CriMessage parse(InputStream stream) {
        try {
          return CriMessage.parse(type, ByteString.readFrom(stream));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    };
  }
}
