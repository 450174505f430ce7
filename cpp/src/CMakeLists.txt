# The registry: a line for each folder, with the public classes that it defines. A folder includes
# only from those above it.
ftrl_folder(support)
ftrl_folder(simd)
ftrl_folder(kernels KERNELS common.cpp linear_curves.cpp)
ftrl_folder(parts)
ftrl_folder(saving)
ftrl_folder(input)
ftrl_folder(model)
ftrl_folder(engine)
ftrl_folder(weights)
ftrl_folder(snapshot CLASSES Snapshot)

ftrl_folder(learners/ftrl LEARNERS FTRL)
# The algorithms of the class FTRL.
ftrl_folder(learners/l2 KERNELS fused.cpp)
ftrl_folder(learners/entropy KERNELS curves.cpp)
ftrl_folder(learners/adagrad)
ftrl_folder(learners/elastic_net)
ftrl_folder(learners/mirror_map)

ftrl_folder(learners/ftl LEARNERS FTL)
ftrl_folder(learners/ogd LEARNERS OGD)
ftrl_folder(learners/mirror_descent)
ftrl_folder(learners/coin_betting LEARNERS CoinBetting)
ftrl_folder(learners/running_mean LEARNERS StronglyConvexFTL QuadraticFTL)
ftrl_folder(learners/proximal LEARNERS FTRLProximal)
ftrl_folder(learners/normalized LEARNERS NormalizedFTRL)
ftrl_folder(learners/ridge LEARNERS OnlineRidge)
ftrl_folder(learners/self_tuning)

ftrl_folder(tracker CLASSES QuantileTracker)
ftrl_folder(mixture CLASSES Mixture)
ftrl_folder(panel CLASSES Panel)
ftrl_folder(tables CLASSES TableClassifier TableRegressor ClassifierSnapshot RegressorSnapshot
  KERNELS lane_kernel.cpp)
