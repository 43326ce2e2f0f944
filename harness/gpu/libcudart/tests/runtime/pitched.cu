// Textures over pitched memory. It is safe on a real card.
#include "../../../vgpu/tests/driver/check.h"

template <class Result> __global__ void read(cudaTextureObject_t texture, float x, float y, Result* to) {
  *to = tex2D<Result>(texture, x, y);
}

// Four texels wide and two high.
template <class Texel> cudaResourceDesc image(const Texel (&texels)[8]) {
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  auto& image = resource.res.pitch2D;
  const size_t row = 4 * sizeof(Texel);
  OK(cudaMallocPitch(&image.devPtr, &image.pitchInBytes, row, 2));
  OK(cudaMemcpy2D(image.devPtr, image.pitchInBytes, texels, row, row, 2, cudaMemcpyDefault));
  image.desc = cudaCreateChannelDesc<Texel>(), image.width = 4, image.height = 2;
  return resource;
}

template <class Result> Result sample(cudaResourceDesc resource, cudaTextureDesc sampling, float x, float y) {
  cudaTextureObject_t texture;
  Result* result;
  OK(cudaMallocManaged(&result, sizeof *result));
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  read<<<1, 1>>>(texture, x, y, result);
  OK(cudaDeviceSynchronize());
  OK(cudaDestroyTextureObject(texture));
  return *result;
}

int main() {
  const auto wrap = cudaAddressModeWrap, clamp = cudaAddressModeClamp;
  const auto mirror = cudaAddressModeMirror, border = cudaAddressModeBorder;
  const auto linear = cudaFilterModeLinear;
  cudaResourceDesc floats = image<float>({0, 256, 512, 768, 1024, 1280, 1536, 1792});
  auto at = [&](cudaTextureDesc sampling, float x, float y) { return sample<float>(floats, sampling, x, y); };
  auto normalised = [](cudaTextureDesc sampling) { return sampling.normalizedCoords = 1, sampling; };

  EXPECT(1536, at({{clamp, clamp}}, 2.9f, 1));
  EXPECT(768, at({{clamp, clamp}}, 9, -3));
  // Only normalised coordinates wrap.
  EXPECT(768, at({{wrap, wrap}}, 5, 0));
  EXPECT(1280, at(normalised({{wrap, wrap}}), 1.3f, -0.25f));
  EXPECT(512, at(normalised({{mirror, mirror}}), 1.3f, -0.25f));
  EXPECT(1280, at(normalised({{wrap, clamp}}), 1.3f, 7));
  cudaTextureDesc framed = {{border, border}};
  framed.borderColor[0] = 64;
  EXPECT(64, at(framed, -0.1f, 0));

  EXPECT(256, at({{clamp, clamp}, linear}, 1.5f, 0.5f));
  EXPECT(256 + 64 + 512, at({{clamp, clamp}, linear}, 1.75f, 1));
  // A weight has eight bits.
  CHECK(at({{clamp, clamp}, linear}, 0.5f + 10.25f / 256, 0.5f) == 10);
  EXPECT(384, at(normalised({{wrap, clamp}, linear}), 0, 0.25f));
  framed.filterMode = linear;
  EXPECT(32, at(framed, 0, 0.5f));

  cudaResourceDesc pairs = image<short2>({{}, {}, {}, {}, {}, {-5, 32767}});
  EXPECT(-5, sample<short2>(pairs, {}, 1, 1).x);
  CHECK(sample<float2>(pairs, {{clamp, clamp}, linear, cudaReadModeNormalizedFloat}, 1, 1.5f).y == 0.5f);
  cudaTextureObject_t texture;
  EXPECT(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&texture, &pairs, &framed, nullptr));
  floats.res.pitch2D.pitchInBytes = 20;
  EXPECT(cudaErrorInvalidValue, cudaCreateTextureObject(&texture, &floats, &framed, nullptr));
  return failures != 0;
}
